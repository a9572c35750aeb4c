from sandcert_reference.agent.cli import main

main(prog_name="sandcert-agent")
