/** The label and annotation names that Argo Rollouts stores, which a takeover in either direction depends on. */

export const labelKeys = {
  podTemplateHash: "rollouts-pod-template-hash",
  instanceId: "argo-rollouts.argoproj.io/controller-instance-id",
  /** On an AnalysisRun: Step, Background, PrePromotion or PostPromotion. */
  rolloutType: "rollout-type",
  stepIndex: "step-index",
  analysisRunUid: "analysisrun.argoproj.io/uid",
} as const;

export const annotationKeys = {
  revision: "rollout.argoproj.io/revision",
  revisionHistory: "rollout.argoproj.io/revision-history",
  desiredReplicas: "rollout.argoproj.io/desired-replicas",
  workloadGeneration: "rollout.argoproj.io/workload-generation",
  ephemeralMetadata: "rollout.argoproj.io/ephemeral-metadata",
  scaleDownDeadline: "scale-down-deadline",
  managedBy: "argo-rollouts.argoproj.io/managed-by-rollouts",
  managedAlbAnnotations: "rollouts.argoproj.io/managed-alb-annotations",
  /** The older form of `managedAlbAnnotations`. */
  managedAlbActions: "rollouts.argoproj.io/managed-alb-actions",
  analysisRunName: "analysisrun.argoproj.io/name",
  analysisRunNamespace: "analysisrun.argoproj.io/namespace",
  metricName: "analysisrun.argoproj.io/metric-name",
  experimentName: "experiment.argoproj.io/name",
  experimentTemplateName: "experiment.argoproj.io/template-name",
  notified: "notified.notifications.argoproj.io",
  /** Sluice's own, on an AnalysisRun: how long a metric may be throttled. */
  progressDeadlineSeconds: "sluice/progress-deadline-seconds",
  /** Sluice's own, on an Experiment's AnalysisRun: the `availableAt` of the attempt that started it. */
  availableAt: "sluice/available-at",
  /** Sluice's own, on a Service: when the ReplicaSet behind it last reached a new size. */
  podsChangedAt: "sluice/pods-changed-at",
  lastApplied: "kubectl.kubernetes.io/last-applied-configuration",
} as const;
