"""The multi-fidelity GP that predicts a flight's charge: sections II-B and III-B."""
