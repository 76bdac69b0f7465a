from paperbook.cli.entry import main

main()
