"""Takes out of a review's text whatever the customer did not write."""
