from mfrl_training.cli import main

main()
