"""The collapsed sweep of LDA, a topic per word (Büschken and Allenby 2016, appendix A.1).

The processor can overlap many draws, but only if no token has to wait for the result of the one before it.
Tokens therefore come in batches that hold no word and no review twice. All that the tokens of a batch share is the
topic totals, and those enter only a rejection step.
"""

import numpy as np

from ..core.arrays import Array
from .compiler import inline_allocating, kernel
from .lanes import WIDTH, count_below, cumulative, last, load, maximum, prefetch, splat, store
from .random import uniform_lanes

BATCH = 4 * WIDTH
"""The most tokens in a batch."""


@kernel
def plan_batches(words: Array, token_start: Array, terms: int) -> tuple[Array, Array, Array]:
    """An order of all tokens, the review of each, and where each batch of that order starts.

    `BATCH` reviews are open at a time, each in a `seat`. Each adds its next token to a batch, unless the batch already
    has that word.
    """
    order, review = np.empty(len(words), np.int64), np.empty(len(words), np.int32)
    seat, at, stop = np.zeros((3, BATCH), np.int64)
    last_batch, batch_start = np.zeros(terms, np.int64), [0]
    done = waiting = 0
    while done < len(order):
        for turn in range(BATCH):
            while at[turn] == stop[turn] and waiting < len(token_start) - 1:
                seat[turn], at[turn], stop[turn] = waiting, token_start[waiting], token_start[waiting + 1]
                waiting += 1
            if at[turn] < stop[turn] and last_batch[words[at[turn]]] != len(batch_start):
                order[done], review[done], last_batch[words[at[turn]]] = at[turn], seat[turn], len(batch_start)
                at[turn] += 1
                done += 1
        batch_start.append(done)
    return order, review, np.array(batch_start)


@kernel
def count_pairs(rows: Array, topic: Array, table: Array) -> None:
    """Add one to `table` for each token's row and topic."""
    for i in range(len(topic)):
        table[np.uint64(rows[i]), topic[i]] += 1


@inline_allocating
def _prior_totals(beta: Array, terms: int) -> Array:
    """Each topic's Σ_w β_wt. The padding's is kept above zero."""
    sums = np.zeros(beta.shape[1])
    for row in range(len(beta)):
        for topic in range(len(sums)):
            sums[topic] += beta[row, topic]
    return np.maximum(sums * (terms / len(beta)), 1e-20).astype(np.float32)


@inline_allocating
def _sweep(
    words: Array,
    reviews: Array,
    batch_start: Array,
    topic: Array,
    word_topic: Array,
    topic_total: Array,
    review_topic: Array,
    alpha: Array,
    beta: Array,
    topics: int,
    key: int,
    collapsed: bool,
    stride: int,
) -> None:
    alpha_step, beta_step = stride * (len(alpha) > 1), stride * (len(beta) > 1)
    prior = _prior_totals(beta, len(word_topic))
    word_counts, review_counts = word_topic.reshape(-1), review_topic.reshape(-1)
    chances = np.empty(3 * BATCH, np.float32)
    least, inverse = np.empty(stride, np.float32), np.empty(stride, np.float32)
    sums, drawn = np.empty(BATCH * stride, np.float32), np.empty(BATCH, np.uint64)

    def count(token: np.uint64, change: int) -> None:
        word_counts[np.uint64(words[token] * stride + topic[token])] += change
        if collapsed:
            review_counts[np.uint64(reviews[token] * stride + topic[token])] += change

    def weigh(start: int, i: int) -> None:
        """Row i of `sums` gets the running sums, block by block, of the weights of the batch's token i."""
        token, mass = np.uint64(start + i), splat(-0.0)
        for block in range(0, stride, WIDTH):
            share = load(review_counts, reviews[token] * stride + block)
            if collapsed:
                share += load(alpha, reviews[token] * alpha_step + block)
            uses = load(word_counts, words[token] * stride + block) + load(beta, words[token] * beta_step + block)
            mass += uses * (share * load(inverse, block))
            store(sums, i * stride + block, mass)

    def choose(i: int, lane_chance: float, block_chance: float) -> np.uint64:
        """A lane by its weights summed over the blocks, then a block within that lane."""
        running = cumulative(load(sums, (i + 1) * stride - WIDTH))
        new = lane = count_below(running, last(running) * lane_chance)
        mark = sums[np.uint64((i + 1) * stride - WIDTH + lane)] * block_chance
        for block in range(0, stride - WIDTH, WIDTH):
            new += WIDTH * (sums[np.uint64(i * stride + block + lane)] < mark)
        return np.uint64(min(new, topics - 1))

    for batch in range(len(batch_start) - 1):
        start, size = batch_start[batch], batch_start[batch + 1] - batch_start[batch]
        for i in range(size):
            for block in range(0, stride, WIDTH):
                prefetch(word_counts, words[np.uint64(min(start + i + BATCH, len(words) - 1))] * stride + block)
            count(np.uint64(start + i), -1)
        for at in range(0, (3 if stride > WIDTH else 2) * BATCH, WIDTH):
            store(chances, at, uniform_lanes(key, 3 * BATCH * batch + at))
        for block in range(0, stride, WIDTH):
            store(least, block, maximum(load(topic_total, block) - size, 0.0) + load(prior, block))
            store(inverse, block, 1.0 / load(least, block))
        for i in range(size):
            weigh(start, i)
        for i in range(size):
            drawn[i] = choose(i, chances[i], chances[2 * BATCH + i])
        for i in range(size):
            token = np.uint64(start + i)
            new = drawn[i]
            topic_total[topic[token]] -= 1
            if chances[BATCH + i] * (np.float32(topic_total[new]) + prior[new]) > least[new]:
                for block in range(0, stride, WIDTH):
                    store(inverse, block, 1.0 / (load(topic_total, block) + load(prior, block)))
                weigh(start, i)
                store(chances, 2 * BATCH, uniform_lanes(key, -1 - start - i))
                new = choose(i, chances[2 * BATCH], chances[2 * BATCH + 1])
            topic[token] = new
            topic_total[new] += 1
            count(token, 1)


@kernel
def sweep_tokens(
    words: Array,
    reviews: Array,
    batch_start: Array,
    topic: Array,
    word_topic: Array,
    topic_total: Array,
    review_topic: Array,
    alpha: Array,
    beta: Array,
    topics: int,
    key: int,
) -> None:
    """Draw each token's topic: p(z = t) ∝ θ_t (n_wt + β_wt) / (n_t + Σβ_t), with the counts leaving out the token.

    A float32 `review_topic` is θ. An int32 one holds each review's counts: θ is then integrated out, and they plus
    `alpha` take its place. The lane tables `alpha` and `beta` have one row, or one per review and per term.
    Modifies `topic` and all counts.

    The proposal has the least value that n_t can reach in the batch, and is accepted by the ratio of that to the true
    one. After a rejection the topic is drawn with the true totals, so the draw is exact either way.
    """
    stride, collapsed = word_topic.shape[1], isinstance(review_topic[0, 0], np.int32)
    data = words, reviews, batch_start, topic, word_topic, topic_total, review_topic, alpha, beta, topics
    # A constant stride lets the compiler drop the loops over blocks.
    if stride == WIDTH:
        _sweep(*data, key, collapsed, WIDTH)
    elif stride == 4 * WIDTH:
        _sweep(*data, key, collapsed, 4 * WIDTH)
    else:
        _sweep(*data, key, collapsed, stride)
