// Armadillo's gmm_full. Its one task is `iterate`; see ../peers.lua for the protocol.
#if __has_include(<armadillo>)
#define ARMA_DONT_USE_WRAPPER
#define ARMA_NO_DEBUG
#include <armadillo>
#include <map>

// A file of inputs.lua, with one observation in each column.
static arma::mat read_matrix(const std::string &path) {
  arma::vec values;
  if (!values.load(path, arma::raw_binary)) throw std::runtime_error("cannot read " + path);
  return arma::mat(values.memptr() + 2, arma::uword(values[0]), arma::uword(values[1])).t();
}

// The first M-step.
static arma::gmm_full from_labels(const arma::mat &x, const arma::mat &labels) {
  auto groups = arma::uword(labels.max());
  arma::mat means(x.n_rows, groups);
  arma::cube covariances(x.n_rows, x.n_rows, groups);
  arma::rowvec weights(groups);
  for (arma::uword g = 0; g < groups; g++) {
    arma::mat part = x.cols(arma::find(labels == double(g + 1)));
    means.col(g) = arma::mean(part, 1);
    covariances.slice(g) = arma::cov(part.t(), 1);
    weights[g] = double(part.n_cols) / double(x.n_cols);
  }
  arma::gmm_full model;
  model.set_params(means, covariances, weights);
  return model;
}

// The best time of up to five runs, by the rule of bench.time.
static double timed(const arma::mat &x, const arma::gmm_full &start, int iterations,
                    arma::gmm_full &model) {
  double best = arma::datum::inf, total = 0;
  for (int run = 0; run < 5 && total <= 1.5; run++) {
    model = start;
    arma::wall_clock clock;
    clock.tic();
    if (!model.learn(x, start.n_gaus(), arma::eucl_dist, arma::keep_existing, 0, iterations - 1, 0,
                     false))
      throw std::runtime_error("EM failed");
    double seconds = clock.toc();
    best = std::min(best, seconds);
    total += seconds;
  }
  return best;
}

int main(int count, char **words) {
  std::map<std::string, std::string> job;
  for (int i = 2; i < count; i++) {
    std::string word = words[i];
    job[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }
  arma::mat x = read_matrix(job["x"]);
  arma::gmm_full start = from_labels(x, read_matrix(job["labels"])), model;
  int few = std::stoi(job["short"]), many = std::stoi(job["long"]);
  double short_run = timed(x, start, few, model), long_run = timed(x, start, many, model);
  printf("@version %d.%d.%d\n@seconds %.17g\n@loglik %.17g\n", ARMA_VERSION_MAJOR,
         ARMA_VERSION_MINOR, ARMA_VERSION_PATCH, (long_run - short_run) / (many - few),
         model.sum_log_p(x));
}
#else
int main() {
  return 77;
}
#endif
