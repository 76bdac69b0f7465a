from paperbook.cli.main import main

main()
