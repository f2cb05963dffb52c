from refgame.cli import main

main()
