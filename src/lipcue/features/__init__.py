"""Front ends that make streams, and transforms over them."""
