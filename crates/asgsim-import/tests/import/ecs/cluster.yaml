Parameters:
  StopTimeout: {Type: String, Default: 90s}
Resources:
  Cluster:
    Type: AWS::ECS::Cluster
  Template:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData:
        UserData:
          Fn::Base64: !Sub |
            #!/bin/bash
            cat >> /etc/ecs/ecs.config <<END
            ECS_CLUSTER=${Cluster}
            ECS_CONTAINER_STOP_TIMEOUT=${StopTimeout}
            ECS_ENABLE_SPOT_INSTANCE_DRAINING=true
            ECS_ENGINE_AUTH_DATA=SECRET
            END
            cfn-signal --stack ${AWS::StackName} --resource Hosts --region ${AWS::Region}
  Hosts:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      MinSize: 2
      MaxSize: 6
      LaunchTemplate: {LaunchTemplateId: !Ref Template, Version: !GetAtt Template.LatestVersionNumber}
  Plain:
    Type: AWS::AutoScaling::LaunchConfiguration
    Properties:
      UserData: !Base64 {Fn::Join: ["", ["echo ", !Ref "AWS::Region"]]}
  Bastion:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties: {MinSize: 1, MaxSize: 1, LaunchConfigurationName: !Ref Plain}
  Pool:
    Type: AWS::ECS::CapacityProvider
    Properties:
      Name: !Sub ${AWS::StackName}-pool
      AutoScalingGroupProvider:
        AutoScalingGroupArn: !Ref Hosts
        ManagedScaling: {Status: ENABLED}
  Associations:
    Type: AWS::ECS::ClusterCapacityProviderAssociations
    Properties:
      Cluster: !Ref Cluster
      CapacityProviders: [!Ref Pool]
      DefaultCapacityProviderStrategy: [{CapacityProvider: !Ref Pool, Weight: 1}]
  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      Protocol: HTTP
      TargetGroupAttributes: [{Key: deregistration_delay.timeout_seconds, Value: 20}]
  Definition:
    Type: AWS::ECS::TaskDefinition
    Properties:
      Memory: 2 GB
      ContainerDefinitions: [{Name: app, Cpu: 256, Environment: [{Name: TOKEN, Value: SECRET}]}]
  Api:
    Type: AWS::ECS::Service
    Properties:
      Cluster: !GetAtt Cluster.Arn
      TaskDefinition: !Ref Definition
      CapacityProviderStrategy: [{CapacityProvider: !Sub "${AWS::StackName}-pool", Weight: 1}]
      PlacementStrategies: [{Type: spread, Field: instanceId}]
      LoadBalancers: [{TargetGroupArn: !Ref Targets}]
  ApiScaling:
    Type: AWS::ApplicationAutoScaling::ScalableTarget
    Properties:
      ServiceNamespace: ecs
      ResourceId: !Join [/, [service, !Ref Cluster, !GetAtt Api.Name]]
      MinCapacity: 3
      MaxCapacity: 9
  Worker:
    Type: AWS::ECS::Service
    Properties: {Cluster: !Ref Cluster, TaskDefinition: !Ref Definition}
