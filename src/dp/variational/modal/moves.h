// Proposals to change one cluster, each worked out on the scout's rows of it and its neighbours.
#pragma once

#include "dp/variational/modal/scout.h"

enum { MOST_REPLACED = 3 };

typedef struct {
  Arena arena;
  int count, clusters[MOST_REPLACED]; // those that it replaces
  Candidate found;                    // by these
  double gain;                        // that the bound should make; 0 if nothing was found
} Proposal;

// What all the proposals of one round read.
typedef struct {
  const Scout *scout; // labelled by the candidate
  const Candidate *current;
  Model other;    // for move_to_other_model
  bool is_coarse; // a cluster may yet hold many groups
  Stream stream;
} Survey;

// Fills a proposal, which arrives zeroed.
typedef Status (*Move)(Run *run, const Survey *survey, int cluster, Proposal *proposal);

// Into two clusters, or more while the survey is coarse.
Status move_split(Run *run, const Survey *survey, int cluster, Proposal *proposal);

// Leaves the cluster's rows to the one or two others that suit them best.
Status move_dissolve(Run *run, const Survey *survey, int cluster, Proposal *proposal);

Status move_add_factors(Run *run, const Survey *survey, int cluster, Proposal *proposal);

// Its gain may be negative, as all the clusters change together.
Status move_to_other_model(Run *run, const Survey *survey, int cluster, Proposal *proposal);
