// The browser's end of console/terminal.py.
const [screen, state, button] = ["terminal", "terminal-state", "terminal-switch"].map((id) => document.getElementById(id));
const PIECE = 4096; // a long paste goes in pieces, as a shell reads it
let terminal, socket, open;

function send(message) {
  if (open) socket.send(message);
}

function sendBytes(bytes) {
  for (let at = 0; at < bytes.length; at += PIECE) send(bytes.subarray(at, at + PIECE));
}

const sendSize = () => send(JSON.stringify([terminal.rows, terminal.cols]));

async function makeTerminal() {
  const [{ Terminal }, { FitAddon }] = await Promise.all([import("./xterm/xterm.mjs"), import("./xterm/addon-fit.mjs")]);
  const style = getComputedStyle(screen);
  const made = new Terminal({
    fontFamily: style.fontFamily,
    fontSize: 13,
    theme: { background: style.backgroundColor },
    linkHandler: { activate() {} }, // a machine's output opens nothing
  });
  const fit = new FitAddon();
  made.loadAddon(fit);
  screen.hidden = false;
  made.open(screen);
  made.attachCustomKeyEventHandler((key) => key.key !== "Tab" || (Boolean(open) && !key.shiftKey)); // the keyboard's way out
  made.onData((text) => sendBytes(new TextEncoder().encode(text)));
  made.onBinary((text) => sendBytes(Uint8Array.from(text, (char) => char.charCodeAt(0))));
  made.onResize(sendSize);
  new ResizeObserver(() => fit.fit()).observe(screen);
  return made;
}

function connect() {
  let cause = "the connection ended";
  socket = new WebSocket(new URL(screen.dataset.socket, location.origin.replace("http", "ws")));
  socket.binaryType = "arraybuffer";
  state.textContent = screen.closest("[data-waiting]").dataset.waiting;
  button.textContent = "Close terminal";
  terminal.reset();
  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return terminal.write(new Uint8Array(data));
    const news = JSON.parse(data);
    if (!news.open) return (cause = news.closed);
    open = true;
    state.textContent = "Connected. Shift+Tab leaves the terminal.";
    sendSize();
    terminal.focus();
  };
  socket.onclose = () => {
    open = socket = null;
    state.textContent = `Closed: ${cause}.`;
    button.textContent = "Open terminal";
    if (screen.contains(document.activeElement)) button.focus();
  };
}

let making;
button?.addEventListener("click", async () => {
  terminal = await (making ??= makeTerminal());
  if (socket) socket.close();
  else connect();
});
