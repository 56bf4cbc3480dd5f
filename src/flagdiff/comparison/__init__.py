"""Two recordings of one test to findings. Pure: `pairing` lines calls up, `walk` lists what differs, `noise` judges it,
and `findings` words what is left. `study.Study` runs the first three.
"""
