from buildguard.cli import main

main()
