"""The trusted side: runs an assignment's checks on one submission and scores them."""
