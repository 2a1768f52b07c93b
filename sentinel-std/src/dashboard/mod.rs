//! A place in the stock Sentinel dashboard.
