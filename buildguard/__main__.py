from buildguard.cli.app import main

main()
