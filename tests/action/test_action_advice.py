"""What the comment says of a baseline that nothing can be accepted into."""

import shutil


def test_the_comment_warns_that_a_report_as_the_baseline_takes_no_acceptance(job):
    job.record({"total": 1}, {"total": 2})
    job.run()
    shutil.copy(job.workspace / "flagdiff-report/report.json", job.workspace / "earlier.json")
    job.record({"name": "Ada"}, {"name": "Eve"}, minute=1)
    assert job.run(baseline="earlier.json").code == 1
    assert "nothing can be accepted into it" in job.comment
    assert "--baseline flagdiff.baseline.json" in job.comment
