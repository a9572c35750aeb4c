from sandcert.cli import main

main(prog_name="sandcert")
