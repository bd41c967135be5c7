"""Smooths a detector's boxes with a Kalman filter, trusting each as far as the detector does."""

import time

import numpy as np

STEPS = 100
FRAMES_PER_STEP = 800


def main() -> None:
    random = np.random.default_rng(0)
    box, covariance = np.zeros(4), np.eye(4)
    drift = 0.01 * np.eye(4) + 0.005

    start = time.perf_counter()
    for _ in range(STEPS):
        step_start = time.perf_counter()
        variances = random.uniform(0.5, 2.0, (FRAMES_PER_STEP, 4))
        detections = random.normal((40, 30, 80, 90), np.sqrt(variances))
        for detection, variance in zip(detections, variances):
            covariance = covariance + drift
            gain = np.linalg.solve(covariance + np.diag(variance), covariance).T
            box = box + gain @ (detection - box)
            covariance = covariance - gain @ covariance
        print(f"step: {time.perf_counter() - step_start:.6f}")
    print(f"seconds: {time.perf_counter() - start:.4f}")
    print("result:", *box)


if __name__ == "__main__":
    main()
