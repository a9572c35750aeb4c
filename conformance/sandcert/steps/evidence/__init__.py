"""Steps that judge the files which tasks left behind."""
