"""The browser front end. It turns forms into command lines, and runs each in its own process."""
