"""Small widgets that edit one value. They hold no state of their own."""
