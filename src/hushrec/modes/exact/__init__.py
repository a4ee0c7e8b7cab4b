"""No privacy: the baseline that the other modes are measured against."""
