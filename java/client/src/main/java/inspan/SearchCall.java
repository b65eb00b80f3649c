// Written by ./run generate from the descriptions in src/ops/. Do not edit.

package inspan;

import com.google.gson.JsonObject;
import java.nio.file.Path;
import java.util.List;

/** Find the chains in an index that are most like a protein. */
public final class SearchCall extends Call<SearchCall, SearchCall.Outputs> {
  SearchCall(Transport transport) {
    super(transport, "search", Outputs::new);
  }

  /** The most hits. */
  public SearchCall top(long value) {
    return set("top", value);
  }

  /** Of the query; its first protein chain unless given. */
  public SearchCall chain(String value) {
    return set("chain", value);
  }

  /** Leave out hits with a lower tm_query. */
  public SearchCall minTm(double value) {
    return set("min_tm", value);
  }

  /** How many of the index's best entries are aligned. */
  public SearchCall shortlist(long value) {
    return set("shortlist", value);
  }

  /** Align the hits again as align would. */
  public SearchCall thorough(boolean value) {
    return set("thorough", value);
  }

  /** The parts of the query that the best hits cover. */
  public SearchCall picture(boolean value) {
    return set("picture", value);
  }

  /** The same, written to a file. */
  public SearchCall picture(Path path) {
    return writeTo("picture", path, false);
  }

  /** What search gives. */
  public static final class Outputs extends Result {
    private Outputs(Result given) {
      super(given);
    }

    /** By the mean of both TM-scores, best first. */
    public List<SearchHit> hits() {
      return records("hits", SearchHit::new);
    }

    /** The chains in the index. */
    public long entries() {
      return integer("entries");
    }

    /** Those that were aligned. */
    public long shortlisted() {
      return integer("shortlisted");
    }

    /** The chain that was used. */
    public String queryChain() {
      return text("query_chain");
    }

    /** Its residues that have a C-alpha. */
    public long queryLength() {
      return integer("query_length");
    }

    /** The parts of the query that the best hits cover. It may be absent. */
    public NdArray picture() {
      return array("picture");
    }
  }

  /** One of the hits. */
  public static final class SearchHit extends Fields {
    private SearchHit(JsonObject given) {
      super(given);
    }

    /** The file's name without extensions. */
    public String name() {
      return text("name");
    }

    /** Its chain. */
    public String chain() {
      return text("chain");
    }

    /** The TM-score by the query's length. */
    public double tmQuery() {
      return real("tm_query");
    }

    /** The TM-score by the hit's length. */
    public double tmTarget() {
      return real("tm_target");
    }

    /** The least RMSD of the aligned pairs. */
    public double rmsd() {
      return real("rmsd");
    }

    /** How many pairs there are. */
    public long aligned() {
      return integer("aligned");
    }

    /** Their share of the query. */
    public double queryCoverage() {
      return real("query_coverage");
    }

    /** Their share of the hit. */
    public double targetCoverage() {
      return real("target_coverage");
    }

    /** The share of them with the same amino acid. */
    public double identity() {
      return real("identity");
    }

    /** The hit's residues. */
    public long length() {
      return integer("length");
    }

    /** What put it on the shortlist. */
    public double indexScore() {
      return real("index_score");
    }

    /** Its path when it was indexed. */
    public String file() {
      return text("file");
    }

    /** The query's sequence from its first aligned residue to its last, with hyphens for gaps. */
    public String queryRow() {
      return text("query_row");
    }

    /** The hit's, in step with it. */
    public String targetRow() {
      return text("target_row");
    }

    /** R of R p + t, which lays the query on the hit. */
    public NdArray rotation() {
      return array("rotation");
    }

    /** The t of that. */
    public NdArray translation() {
      return array("translation");
    }

    /** The residue at which query_row begins, from 1 along the chain. */
    public long queryStart() {
      return integer("query_start");
    }

    /** The same for target_row. */
    public long targetStart() {
      return integer("target_start");
    }
  }
}
