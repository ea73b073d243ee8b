"""One module for each package that install() stands in for. It has that package's name, and a list REPLACEMENTS.

install() finds the modules by itself, and imports only those whose package is installed.
With WAITS_FOR_IMPORT, it leaves it to the program to import the package.
"""
