"""The training loss of Darknet [yolo] heads."""

import torch
from network import HeadOutput
from torch import Tensor
from torch.nn import functional

# Every anchor this close to a digit's shape learns it, which trains faster than the best alone.
ANCHOR_MATCH_IOU = 0.45
BOX_WEIGHT = 4.0


def detection_loss(heads: list[HeadOutput], truth: Tensor, input_width: int) -> Tensor:
    """The loss per image.

    `truth` is [digit, (image, class, centre x, centre y, width, height)], in input pixels.
    """
    anchors = torch.cat([head.anchors for head in heads])
    sizes = truth[:, None, 4:]
    shared = torch.minimum(sizes, anchors).prod(-1)
    fit = shared / (sizes.prod(-1) + anchors.prod(-1) - shared)
    matches = (fit > ANCHOR_MATCH_IOU) | (fit == fit.amax(1, keepdim=True))
    matches_by_head = matches.split([len(head.anchors) for head in heads], dim=1)
    losses = [
        _head_loss(head, truth, head_matches, input_width)
        for head, head_matches in zip(heads, matches_by_head, strict=True)
    ]
    return torch.stack(losses).sum() / len(heads[0].logits)


def _head_loss(head: HeadOutput, truth: Tensor, matches: Tensor, input_width: int) -> Tensor:
    stride = input_width / head.logits.shape[3]
    digit, anchor = matches.nonzero(as_tuple=True)
    image, label, wanted = truth[digit, 0].long(), truth[digit, 1].long(), truth[digit, 2:]
    cell = (wanted[:, :2] / stride).long()
    where = (image, anchor, cell[:, 1], cell[:, 0])
    logits = head.logits[where]

    centre = (logits[:, :2].sigmoid() + cell) * stride
    size = logits[:, 2:4].clamp(max=4).exp() * head.anchors[anchor]
    iou, distance = _overlap(centre, size, wanted[:, :2], wanted[:, 2:])
    box_loss = (1 - iou + distance).sum()

    classes = functional.one_hot(label, logits.shape[1] - 5).float()
    class_loss = functional.binary_cross_entropy_with_logits(
        logits[:, 5:], classes, reduction="sum"
    )

    # Objectness grows with the box's accuracy, so that NMS keeps the best of several anchors.
    objectness = torch.zeros(head.logits.shape[:4])
    objectness[where] = 0.5 + 0.5 * iou.detach()
    object_loss = functional.binary_cross_entropy_with_logits(
        head.logits[..., 4], objectness, reduction="sum"
    )
    return BOX_WEIGHT * box_loss + class_loss + object_loss


def _overlap(
    centre_a: Tensor, size_a: Tensor, centre_b: Tensor, size_b: Tensor
) -> tuple[Tensor, Tensor]:
    """IoU of paired boxes, and their centres' squared distance over their hull's diagonal's."""
    low_a, high_a = centre_a - size_a / 2, centre_a + size_a / 2
    low_b, high_b = centre_b - size_b / 2, centre_b + size_b / 2
    shared = (torch.minimum(high_a, high_b) - torch.maximum(low_a, low_b)).clamp(min=0).prod(-1)
    hull = torch.maximum(high_a, high_b) - torch.minimum(low_a, low_b)
    iou = shared / (size_a.prod(-1) + size_b.prod(-1) - shared)
    return iou, (centre_a - centre_b).square().sum(-1) / hull.square().sum(-1)
