"""YOLOv3-tiny from a JPEG to boxes, as a user of OpenCV and OpenVINO would write it for speed."""

import time
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import openvino_peer

WORKERS = 2
# In pixels of the network's input, for the coarse head and then the fine one.
ANCHORS = np.float32([[[81, 82], [135, 169], [344, 319]], [[10, 14], [23, 27], [37, 58]]])
_REDUCED = {2: cv2.IMREAD_REDUCED_COLOR_2, 4: cv2.IMREAD_REDUCED_COLOR_4}


def _sigmoid(x):
    return 1 / (1 + np.exp(-x))


class Script:
    """Gives each core an image of its own. Both libraries release Python's lock as they work."""

    def __init__(self, about, variant, jpeg, candidates):
        cv2.setNumThreads(1)
        compiled, _ = openvino_peer.compile_network(about, variant, WORKERS, streams=WORKERS)
        self.requests = [compiled.create_infer_request() for _ in range(WORKERS)]
        self.jpeg = np.frombuffer(jpeg, np.uint8)
        self.side = about["input"]["width"]
        shorter_side = min(cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR).shape[:2])
        self.reduced = _REDUCED[max(n for n in _REDUCED if shorter_side / n >= self.side)]
        self.least_logit = {}
        for mode in (cv2.IMREAD_COLOR, self.reduced):
            heads = self._heads(self.requests[0], mode)
            logits = np.concatenate([head[:, 4].ravel() for head in heads])
            self.least_logit[mode] = np.sort(logits)[-candidates]

    def _heads(self, request, mode):
        # Colour order and scale are folded into the network, so the resizer writes its input.
        image = cv2.imdecode(self.jpeg, mode)
        cv2.resize(image, (self.side, self.side), dst=request.get_input_tensor().data[0])
        outputs = request.infer(share_outputs=True).to_tuple()
        return [output.reshape(3, -1, *output.shape[2:]) for output in outputs]

    def detect(self, request, mode):
        """Returns the candidates' boxes, and the indices of those that survive suppression."""
        found = []
        for head, anchors in zip(self._heads(request, mode), ANCHORS, strict=True):
            anchor, y, x = np.nonzero(head[:, 4] >= self.least_logit[mode])
            cells = head[anchor, :, y, x]
            sizes = anchors[anchor] * np.exp(cells[:, 2:4])
            centres = (np.column_stack([x, y]) + _sigmoid(cells[:, :2])) * self.side / head.shape[2]
            scores = _sigmoid(cells[:, 4]) * _sigmoid(cells[:, 5:].max(axis=1))
            found.append((np.hstack([centres - sizes / 2, sizes]), scores, cells[:, 5:].argmax(1)))
        boxes, scores, classes = map(np.concatenate, zip(*found, strict=True))
        return boxes, cv2.dnn.NMSBoxesBatched(boxes, scores, np.int32(classes), 0, 0.45)

    def candidates(self, mode):
        return len(self.detect(self.requests[0], mode)[0])

    def images_per_second(self, mode, seconds):
        def work(request):
            start, count = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - start) < seconds:
                self.detect(request, mode)
                count += 1
            return count / elapsed

        with ThreadPoolExecutor(WORKERS) as workers:
            return sum(workers.map(work, self.requests))
