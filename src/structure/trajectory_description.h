#pragma once

#include "schema/description.h"
#include "structure/kinds.h"
#include "structure/trajectories.h"

namespace inspan {

/// For an operation whose parameters make a TrajectoryChoice.
template <class P, class R>
class TrajectoryDescription : public Description<P, R> {
 protected:
  TrajectoryDescription(const char* name, const char* summary,
                        typename Description<P, R>::Body body)
      : Description<P, R>(name, summary, body) {}
  ~TrajectoryDescription() = default;

  void topology_parameter() {
    this->setting("topology", &P::topology, kStructure,
                  "A PDB, mmCIF, GRO, PSF or prmtop file that names a trajectory's atoms");
  }

  /// All but the topology.
  void trajectory_parameters() {
    this->setting("subset", &P::subset, Parameter::Kind::words,
                  "The topology's atoms that the trajectory has, if its count does not tell them");
    this->flag("join", &P::join, "The inputs are the parts of one run, in order");
    this->number("start", &P::start, -1e9, 1e9, "The first frame to use, from 0; -1 is the last");
    this->number("stop", &P::stop, -1e9, 1e9, "Stop before this frame");
    this->number("stride", &P::stride, 1, 1e9, "Use one frame in so many");
  }
};

}  // namespace inspan
