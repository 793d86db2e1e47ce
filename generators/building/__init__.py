"""What every production builds with: the program in the making, random types, and values of a type."""
