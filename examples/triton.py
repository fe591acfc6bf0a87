"""triton.py HOST:PORT MODEL IMAGE: asks through NVIDIA's tritonclient[grpc]."""

import sys
from pathlib import Path

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput

address, model, path = sys.argv[1:]
image = InferInput("image", [1], "BYTES")
image.set_data_from_numpy(np.array([Path(path).read_bytes()], dtype=object))
result = InferenceServerClient(address).infer(model, [image], parameters={"threshold": 0.5})
for label, score, box in zip(*map(result.as_numpy, ["labels", "scores", "boxes"]), strict=True):
    print(label.decode(), score, box)
