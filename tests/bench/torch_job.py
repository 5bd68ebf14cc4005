"""A small PyTorch job that prints nothing."""

import torch

model = torch.nn.Sequential(
    torch.nn.Embedding(1000, 256),
    torch.nn.LayerNorm(256),
    torch.nn.Linear(256, 256),
    torch.nn.ReLU(),
    torch.nn.Linear(256, 10),
).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
inputs = torch.randint(1000, (512,), device="cuda")
for _ in range(100):
    optimizer.zero_grad()
    loss = torch.nn.functional.cross_entropy(model(inputs), inputs % 10)
    loss.backward()
    optimizer.step()
    loss.item()
