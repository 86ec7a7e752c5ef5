//! A pass is always a pass, and evidence does not outlive its reason.
