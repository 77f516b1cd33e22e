\name{dpwb-results}
\alias{dpwb-results}
\alias{print.dpwb}
\alias{summary.dpwb}
\alias{predict.dpwb}
\alias{plot.dpwb}
\alias{logLik.dpwb}
\alias{nobs.dpwb}
\alias{as.data.frame.dpwb}
\title{Working with a Result}
\description{
A result has the fields and methods of dpwb's Lua reference, which \code{$} reads and calls, as in
\code{fit$bic}, \code{found$cut(2)}, \code{grid$best("icl")} and \code{rule$save("rule.json")}.
It cannot be changed; \code{[} and \code{as.list} give fields as a list.
}
\usage{
\method{print}{dpwb}(x, ...)
\method{summary}{dpwb}(object, ...)
\method{predict}{dpwb}(object, newdata = NULL, ...)
\method{plot}{dpwb}(x, y = NULL, xlim = NULL, ylim = NULL, ...)
\method{logLik}{dpwb}(object, ...)
\method{nobs}{dpwb}(object, ...)
\method{as.data.frame}{dpwb}(x, ...)
}
\arguments{
\item{x, object}{A result. In \code{predict} and \code{logLik}, a grid stands for its best fit by BIC.}
\item{newdata}{The rows to predict; by default those that were fitted. Columns are matched by name,
or by position if they have none. A vector is one row, unless the model has one column. DP-means and a
model from \code{\link{read_model}} keep no rows of their own.}
\item{y}{The rows to draw; by default those that were fitted.}
\item{xlim, ylim}{The limits of the axes.}
\item{\dots}{For \code{predict}, its options, such as a classifier's \code{level}. For \code{plot},
arguments of \code{\link[graphics]{title}}.}
}
\details{
\code{\link{saveRDS}} keeps a whole result, with its rows. \code{$save(path)} writes the model alone,
which \code{\link{read_model}}, Python and the dpwb program can open.

dpwb's \code{$bic} is larger for a better model, so it is minus R's \code{\link[stats]{BIC}}.
}
\value{
\code{predict} gives a result with the fields \code{labels}, \code{posterior} and \code{log_density},
and where they apply \code{typicality} and \code{verdicts}.

\code{summary} gives a list of the printed \code{text} and a \code{table}: a fit's parameters, the
weights and means of a clustering's components, a grid's cells, or a classifier's error rates.

\code{logLik} gives the log-likelihood of a fit, or of the mixture behind a clustering. A
Dirichlet-process mixture and a classifier have no count of parameters: for them it sums the fitted
rows' \code{log_density}, and its \code{df} is \code{NA}. DP-means has no likelihood.
}
\examples{
fit <- mixture(faithful, model = "VVV", groups = 2)
summary(fit)
BIC(fit)
as.data.frame(predict(fit, data.frame(eruptions = 3, waiting = 70)))
plot(fit)
}
