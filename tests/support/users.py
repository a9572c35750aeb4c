"""Running a program as a user who is not root."""

import os

# Python itself may be in root's home folder, hence the one capability. It is lost in a user namespace.
_READER = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
AS_ORDINARY_USER = ["setpriv", "--reuid=4321", "--regid=4321", "--clear-groups", *_READER] if os.geteuid() == 0 else []
