from a2a_iac.cli import main

main()
