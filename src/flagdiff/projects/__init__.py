"""Stored projects: named folders of labelled runs, with their settings, baseline and past reports."""
