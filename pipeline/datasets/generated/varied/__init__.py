"""Rooms that look like real scans: all of ScanNet's 18 classes, in many shapes, among clutter."""
