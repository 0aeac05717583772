from unshuffle.cli import main

main()
