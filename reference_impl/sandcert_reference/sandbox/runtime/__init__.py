"""The processes behind a sandbox, and behind a command from which a computer's agent hides its locks.

    launcher           one for each Python process that makes either; it only forks
      warden           one for each sandbox, outside it: ends it with its owner, and is its way to the network
        agent          process 1 of the sandbox: serves commands, files and the lifecycle on a socket
      keeper           one for each hidden command, outside it: ends it with its caller, and tells its exit code
        hiding.run     process 1 of that command

The launcher loads this package alone, in a bare interpreter, and the agent cannot see Python's files. So these
modules use only the standard library, import each other relatively, and import nothing late. They do without
pathlib, which is slow to load and rewrites the paths that it is given.
"""
