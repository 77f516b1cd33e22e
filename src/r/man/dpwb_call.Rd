\name{dpwb_call}
\alias{dpwb_call}
\alias{read_model}
\title{Saved Models, and the Rest of dpwb}
\description{
\code{read_model} opens a model that was saved in any language. \code{dpwb_call} calls any function of
dpwb's Lua reference.
}
\usage{
read_model(path)
dpwb_call(.name, ...)
}
\arguments{
\item{path}{A JSON file that \code{$save} or \command{dpwb cluster --save} has written.}
\item{.name}{The function, such as \code{"metrics.ari"} or \code{"threads"}.}
\item{\dots}{Its arguments without names, and its options with names.}
}
\value{A \link[=dpwb-results]{result}, or a plain R value.}
\examples{
found <- cluster(iris)
dpwb_call("metrics.ari", found$labels, iris$Species)

path <- tempfile(fileext = ".json")
found$save(path)
predict(read_model(path), iris[c(1, 51, 101), ])
}
