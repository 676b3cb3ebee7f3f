import whystars


def test_topics_keep_their_ids_over_five_refits_on_growing_real_reviews(real_data):
    everything = whystars.read_reviews(real_data / "hotels_us.csv.gz")
    table = everything.table.sort("date", maintain_order=True)
    grown = [whystars.Reviews(table.head(round(5000 * 0.9**step)), everything.scale) for step in range(5, -1, -1)]
    first = fit = whystars.fit(grown[0])
    for reviews in grown[1:]:
        fit = whystars.fit(reviews, previous=fit)

    last = {topic.id for topic in fit.record.topics}
    assert {topic.id for topic in first.record.topics if topic.seeds} <= last
    stable = [topic.id in last for topic in first.record.topics if not topic.seeds and not topic.tentative]
    assert sum(stable) >= 0.9 * len(stable) > 0
