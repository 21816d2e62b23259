"""Timing jobs in turns, so that a busy machine slows them alike."""

import time


def take_turns(jobs, rounds, pause=0.0):
    """Each job's seconds in every round, and what it returned in the last."""
    seconds, results = {name: [] for name in jobs}, {}
    for _ in range(rounds):
        for name, job in jobs.items():
            time.sleep(pause)
            start = time.perf_counter()
            results[name] = job()
            seconds[name].append(time.perf_counter() - start)
    return seconds, results
