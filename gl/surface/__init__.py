"""The 3-D view: a picture draped over heights, drawn by casting rays through a quadtree of them."""
