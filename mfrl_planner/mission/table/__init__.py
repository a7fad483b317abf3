"""Tables of waypoints, as people type them and spreadsheets save them."""
