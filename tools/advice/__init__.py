"""Follow wheelabi's help lines on real builds."""
