from hushrec.cli import main

main()
