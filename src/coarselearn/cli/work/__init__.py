"""What each command does. It is imported only when the command runs, to keep --help quick."""
