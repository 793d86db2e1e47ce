from ircheck.cli import main

main()
