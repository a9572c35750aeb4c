#!/bin/sh
# Makes sure that a Docker engine answers and has the image sandcert-busybox, with no pull. Use it as
#     eval "$(.ci/docker.sh [FOLDER])"
# If no engine answers it starts one in FOLDER (needs root, docker.io and busybox-static), with no bridge, so that
# the machine's network stays as it is. It prints DOCKER_HOST and DOCKERD_PID; `kill "$DOCKERD_PID"` stops that engine.
set -eu

answers() { docker version >/dev/null 2>&1; }

if ! answers; then
    folder=${1:-$(mktemp -d)}
    mkdir -p "$folder"
    export DOCKER_HOST="unix://$folder/sock"
    if ! answers; then
        echo '{}' >"$folder/daemon.json"
        setsid dockerd --host "$DOCKER_HOST" --config-file "$folder/daemon.json" --pidfile "$folder/pid" \
            --data-root "$folder/data" --exec-root "$folder/exec" \
            --bridge=none --iptables=false --ip-forward=false --ip-masq=false </dev/null >"$folder/log" 2>&1 &
        tries=0
        until answers; do
            tries=$((tries + 1))
            if [ "$tries" -gt 120 ]; then
                tail "$folder/log" >&2
                echo 'echo "dockerd did not start" >&2; false'
                exit 1
            fi
            sleep 0.5
        done
    fi
    echo "export DOCKER_HOST='$DOCKER_HOST' DOCKERD_PID=$(cat "$folder/pid")"
fi

if ! docker image inspect sandcert-busybox >/dev/null 2>&1; then
    root=$(mktemp -d)
    trap 'rm -rf "$root"' EXIT
    chmod 755 "$root"
    mkdir "$root/bin" "$root/etc" "$root/root"
    mkdir -m 1777 "$root/tmp"
    echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"
    cp "$(command -v busybox)" "$root/bin/busybox"
    for applet in $(busybox --list); do
        [ -e "$root/bin/$applet" ] || ln -s busybox "$root/bin/$applet"
    done
    tar -C "$root" -c . | docker import - sandcert-busybox >&2
fi
