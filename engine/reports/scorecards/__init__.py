"""Reports for those who run one property, product or region: finding it, ranking it, and its own page."""
