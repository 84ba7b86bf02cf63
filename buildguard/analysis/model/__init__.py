"""What an evaluation learns: values, sites, file events, targets and jobs.

May use the packages below `analysis`.
"""
