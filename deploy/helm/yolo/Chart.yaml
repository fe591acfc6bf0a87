apiVersion: v2
name: yolo
description: A gRPC server that finds objects in images, on FPGA cards or the CPU
type: application
version: 0.1.0
appVersion: "0.1.0"
# For gRPC probes, and the disruption budget's unhealthyPodEvictionPolicy.
kubeVersion: ">=1.27.0-0"
